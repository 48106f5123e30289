import type { MigrationStep } from '../dialect.js';

export const provider: MigrationStep[] = [
  ({ keyed }) => `
    CREATE TABLE known_numbers (
      phone_number_id TEXT PRIMARY KEY, version BIGINT NOT NULL, waba TEXT, saved_at BIGINT NOT NULL, body TEXT NOT NULL
    ) ${keyed};
    CREATE INDEX known_numbers_by_version ON known_numbers (version);
    CREATE INDEX known_numbers_by_waba ON known_numbers (waba);

    CREATE TABLE wabas (id TEXT PRIMARY KEY, listed_at BIGINT NOT NULL) ${keyed};
    CREATE TABLE templates (
      waba TEXT NOT NULL, name TEXT NOT NULL, language TEXT NOT NULL, category TEXT, status TEXT NOT NULL,
      quality TEXT, rated_at BIGINT NOT NULL, heard_at BIGINT, components TEXT NOT NULL,
      PRIMARY KEY (waba, name, language)
    );
    CREATE INDEX templates_of_low_quality ON templates (rated_at) WHERE quality IN ('yellow', 'red');
  `,
];
