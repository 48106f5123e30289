export const pauseOperations = {};
