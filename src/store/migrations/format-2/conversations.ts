import type { MigrationStep } from '../dialect.js';

export const conversations: MigrationStep[] = [];
