import type { MigrationStep } from '../dialect.js';

const pauses: MigrationStep = ({ keyed }) => `
  CREATE TABLE pauses (
    id TEXT PRIMARY KEY, made_by TEXT NOT NULL, tenant TEXT, number TEXT, lane TEXT, note TEXT, since BIGINT NOT NULL
  ) ${keyed};
  CREATE INDEX pauses_by_tenant ON pauses (tenant);`;

const provider: MigrationStep = ({ keyed }) => `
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
  CREATE INDEX templates_of_low_quality ON templates (rated_at) WHERE quality IN ('yellow', 'red');`;

const consent: MigrationStep = ({ keyed }) => `
  CREATE TABLE opt_outs_2 (
    number TEXT NOT NULL, hash TEXT NOT NULL, source TEXT NOT NULL, tenant TEXT NOT NULL, contact TEXT,
    active BIGINT NOT NULL, at BIGINT NOT NULL, owner TEXT NOT NULL, PRIMARY KEY (number, hash, source, tenant)
  ) ${keyed};
  INSERT INTO opt_outs_2 SELECT number, hash, source, '', contact, active, at, '' FROM opt_outs;
  DROP TABLE opt_outs;
  ALTER TABLE opt_outs_2 RENAME TO opt_outs;
  CREATE INDEX opt_outs_by_hash ON opt_outs (hash);
  CREATE INDEX opt_outs_of_tenant ON opt_outs (number, tenant, hash);
  CREATE TABLE opt_out_lists (
    phone_number_id TEXT PRIMARY KEY, name TEXT NOT NULL, list TEXT NOT NULL, owner TEXT NOT NULL
  ) ${keyed};
  CREATE INDEX opt_out_lists_by_name ON opt_out_lists (name);
  CREATE INDEX opt_out_lists_by_list ON opt_out_lists (list);

  ALTER TABLE daily_recipients ADD COLUMN message BIGINT NOT NULL DEFAULT 0;

  CREATE TABLE tenant_usage (
    tenant TEXT NOT NULL, frees_at BIGINT NOT NULL, n BIGINT NOT NULL, PRIMARY KEY (tenant, frees_at)
  ) ${keyed};
  CREATE TABLE marketing_sent (
    contact TEXT NOT NULL, tenant TEXT NOT NULL, message BIGINT NOT NULL, at BIGINT NOT NULL,
    frees_at BIGINT NOT NULL, PRIMARY KEY (contact, tenant)
  ) ${keyed};
  CREATE TABLE fallbacks (
    contact TEXT NOT NULL, number TEXT NOT NULL, tenant TEXT NOT NULL, message BIGINT NOT NULL, at BIGINT NOT NULL,
    PRIMARY KEY (contact, number, tenant)
  ) ${keyed};`;

/** A row for each tenant that may read the message, so that each one's can be erased alone. */
const inbound: MigrationStep = ({ sequence }) => `
  ${sequence('inbound')}
  CREATE TABLE inbound (
    id BIGINT NOT NULL, tenant TEXT NOT NULL, number TEXT NOT NULL, contact TEXT NOT NULL, at BIGINT NOT NULL,
    received_at BIGINT NOT NULL, in_conversation BIGINT NOT NULL, body TEXT NOT NULL, PRIMARY KEY (id, tenant)
  );
  CREATE INDEX inbound_of_contact ON inbound (contact, number, at, id);
  CREATE INDEX inbound_of_tenant ON inbound (tenant);`;

const holds: MigrationStep = ({ keyed }) => `
  ALTER TABLE holds ADD COLUMN confirm_ms BIGINT NOT NULL DEFAULT 0;
  CREATE TABLE reinstatements (
    number TEXT NOT NULL, template TEXT NOT NULL, at BIGINT NOT NULL, PRIMARY KEY (number, template)
  ) ${keyed};`;

const mediaUsage: MigrationStep = ({ keyed }) => `
  CREATE TABLE media_usage (tenant TEXT PRIMARY KEY, bytes BIGINT NOT NULL) ${keyed};
  INSERT INTO media_usage
    SELECT tenant, SUM(LENGTH(bytes)) FROM media JOIN media_chunks ON media_chunks.media = media.id GROUP BY tenant;`;

const audit: MigrationStep = ({ id, sequence }) => `
  ALTER TABLE directory ADD COLUMN used_at BIGINT;

  CREATE TABLE audit (id ${id}, at BIGINT NOT NULL, tenant TEXT, body TEXT NOT NULL);
  CREATE INDEX audit_by_tenant ON audit (tenant, id);
  ${sequence('audit')}`;

const usage: MigrationStep = ({ keyed }) => `
  CREATE TABLE usage (
    day BIGINT NOT NULL, tenant TEXT NOT NULL, number TEXT NOT NULL, category TEXT NOT NULL, country TEXT NOT NULL,
    messages BIGINT NOT NULL, billable BIGINT NOT NULL,
    PRIMARY KEY (day, tenant, number, category, country)
  ) ${keyed};
  CREATE INDEX usage_by_tenant ON usage (tenant, day, number, category, country);`;

const rejected: MigrationStep = ({ id, bytes, sequence }) => `
  CREATE TABLE rejected (
    id ${id}, at BIGINT NOT NULL, tenant TEXT NOT NULL, broker TEXT NOT NULL, queue TEXT NOT NULL, message_id TEXT,
    digest TEXT UNIQUE, contact TEXT, code TEXT NOT NULL, cause TEXT NOT NULL, body ${bytes} NOT NULL
  );
  CREATE INDEX rejected_by_contact ON rejected (contact);
  ${sequence('rejected')}`;

export const features = [pauses, provider, consent, inbound, holds, mediaUsage, audit, usage, rejected];
