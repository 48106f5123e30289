export { NumberScheduler as NumberDesk } from './number-scheduler.js';
