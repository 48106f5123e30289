import type { MigrationStep } from '../dialect.js';

export const conversations: MigrationStep[] = [
  // A row for each tenant that may read the message, so that each one's can be erased alone.
  ({ sequence }) => `
    ${sequence('inbound')}
    CREATE TABLE inbound (
      id BIGINT NOT NULL, tenant TEXT NOT NULL, number TEXT NOT NULL, contact TEXT NOT NULL, at BIGINT NOT NULL,
      received_at BIGINT NOT NULL, in_conversation BIGINT NOT NULL, body TEXT NOT NULL, PRIMARY KEY (id, tenant)
    );
    CREATE INDEX inbound_of_contact ON inbound (contact, number, at, id);
    CREATE INDEX inbound_of_tenant ON inbound (tenant);
  `,
];
