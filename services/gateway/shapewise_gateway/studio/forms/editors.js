export const editors = () => ({});
