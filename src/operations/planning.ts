export const planningOperations = {};
