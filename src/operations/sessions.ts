export const sessionOperations = {};
