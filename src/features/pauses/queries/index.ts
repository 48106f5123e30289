export const pauseProcedures = {};
