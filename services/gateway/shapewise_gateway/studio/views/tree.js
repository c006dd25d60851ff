export const treeView = () => [];
