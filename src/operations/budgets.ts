export const budgetOperations = {};
