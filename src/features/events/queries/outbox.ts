export type { Destination } from '../../../core/events.js';
export * from './log.js';
