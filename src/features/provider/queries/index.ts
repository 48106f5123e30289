export const providerProcedures = {};
