export const usageProcedures = {};
export const usageObservers = [];
