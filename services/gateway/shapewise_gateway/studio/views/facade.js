export const facadeView = () => [];
