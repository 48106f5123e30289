export const eventOperations = {};
