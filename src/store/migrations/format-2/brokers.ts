import type { MigrationStep } from '../dialect.js';

export const brokers: MigrationStep[] = [
  ({ id, bytes, sequence }) => `
    CREATE TABLE rejected (
      id ${id},
      at BIGINT NOT NULL,
      tenant TEXT NOT NULL,
      broker TEXT NOT NULL,
      queue TEXT NOT NULL,
      message_id TEXT,
      digest TEXT UNIQUE,
      contact TEXT,
      code TEXT NOT NULL,
      cause TEXT NOT NULL,
      body ${bytes} NOT NULL
    );
    CREATE INDEX rejected_by_contact ON rejected (contact);
    ${sequence('rejected')}`,
];
