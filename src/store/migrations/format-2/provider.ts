import type { MigrationStep } from '../dialect.js';

export const provider: MigrationStep[] = [
  ({ keyed }) => `
    CREATE TABLE number_facts (
      phone_number_id TEXT PRIMARY KEY, version BIGINT NOT NULL, due_at BIGINT NOT NULL, body TEXT NOT NULL
    ) ${keyed};
    CREATE INDEX number_facts_by_version ON number_facts (version);

    CREATE TABLE templates (
      waba TEXT NOT NULL, name TEXT NOT NULL, language TEXT NOT NULL, category TEXT, status TEXT NOT NULL,
      quality TEXT, known_at BIGINT NOT NULL, components TEXT NOT NULL, PRIMARY KEY (waba, name, language)
    );
  `,
];
