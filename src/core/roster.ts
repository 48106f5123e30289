export { ChurnMap as Roster } from './churn-map.js';
