import { COUNTER_OPTIONS, type MigrationStep } from '../dialect.js';

/** The new columns follow from `body`. Every campaign is due for upkeep at once, which fills them in. */
const columns: MigrationStep = () => `
  ALTER TABLE campaigns ADD version BIGINT NOT NULL DEFAULT 0;
  ALTER TABLE campaigns ADD number TEXT NOT NULL DEFAULT '';
  ALTER TABLE campaigns ADD search_name TEXT NOT NULL DEFAULT '';
  ALTER TABLE campaigns ADD starts_at BIGINT NOT NULL DEFAULT 0;
  ALTER TABLE campaigns ADD ends_at BIGINT NOT NULL DEFAULT 0;
  ALTER TABLE campaigns ADD upkeep_at BIGINT;
  ALTER TABLE campaigns ADD idempotency_key TEXT;
  UPDATE campaigns SET upkeep_at = 0;
  DROP INDEX campaigns_by_state;
  CREATE INDEX campaigns_by_state ON campaigns (state, id);
  CREATE INDEX campaigns_of_number ON campaigns (number, ends_at, starts_at);
  CREATE INDEX campaigns_by_upkeep ON campaigns (upkeep_at) WHERE upkeep_at IS NOT NULL;
  CREATE UNIQUE INDEX campaigns_by_key ON campaigns (tenant, idempotency_key) WHERE idempotency_key IS NOT NULL`;

const tables: MigrationStep = ({ keyed, onPostgres }) => `
  CREATE TABLE campaign_left_out (
    campaign BIGINT NOT NULL, reason TEXT NOT NULL, id BIGINT NOT NULL, file_row BIGINT NOT NULL, contact TEXT,
    details TEXT NOT NULL, PRIMARY KEY (campaign, reason, id)
  ) ${keyed};
  CREATE INDEX campaign_left_out_by_contact ON campaign_left_out (contact) WHERE contact IS NOT NULL;

  CREATE TABLE campaign_counters (
    campaign BIGINT NOT NULL, name TEXT NOT NULL, label TEXT NOT NULL, n BIGINT NOT NULL,
    PRIMARY KEY (campaign, name, label)
  ) ${keyed};
  ${onPostgres(`ALTER TABLE campaign_counters SET (${COUNTER_OPTIONS});`)}

  CREATE TABLE campaign_follow_ups (
    campaign BIGINT NOT NULL, after_id BIGINT NOT NULL, source BIGINT NOT NULL, state TEXT NOT NULL,
    PRIMARY KEY (campaign, after_id)
  ) ${keyed};
  CREATE INDEX campaign_follow_ups_by_source ON campaign_follow_ups (source)`;

export const campaigns: MigrationStep[] = [columns, tables];
