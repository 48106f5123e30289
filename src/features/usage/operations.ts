export const usageOperations = {};
