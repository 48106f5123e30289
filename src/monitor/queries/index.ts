export { alert } from './alerts.js';
export { pruneCauses, recordCauses } from './causes.js';
export { depths, holds } from './depths.js';
export { evidence } from './evidence.js';
export { exchangeReports, setbacks, unknown } from './reports.js';
