import type { Dialect } from './dialect.js';

// Released with 0.1.0, so none of this may change.

const BLOCK_BITS = 12;
const PROVIDER_BLOCK = `(id / ${2 ** BLOCK_BITS})`;

const EXPIRING = `state = 'queued' AND expires_at IS NOT NULL`;
const LANDMARK = 'id % 1024 = 0';
const QUEUED_FREE_FORM = `state = 'queued'
  AND (lane_reason = 'reply' OR lane_reason = 'reply_budget_spent' OR lane_reason = 'no_recent_inbound')`;

export const format1 = ({ id, bytes, keyed }: Dialect): string => `
    CREATE TABLE streams (
      id ${id}, tenant TEXT NOT NULL, number TEXT NOT NULL, lane TEXT NOT NULL,
      campaign BIGINT NOT NULL, time_zone TEXT NOT NULL,
      UNIQUE (tenant, number, lane, campaign, time_zone)
    );
    CREATE INDEX streams_of_campaign ON streams (campaign);

    CREATE TABLE messages (
      id ${id}, stream BIGINT NOT NULL, state TEXT NOT NULL, reason TEXT, due_at BIGINT NOT NULL,
      line TEXT, place BIGINT NOT NULL, provider_key BIGINT, cost BIGINT NOT NULL, lane_reason TEXT NOT NULL,
      created_at BIGINT NOT NULL, send_at BIGINT NOT NULL, expires_at BIGINT, contact TEXT NOT NULL,
      idempotency_key TEXT, details TEXT, history TEXT, content TEXT NOT NULL
    );
    CREATE INDEX messages_by_state ON messages (state, stream, due_at, id);
    CREATE INDEX messages_in_line ON messages (line, place, id) WHERE line IS NOT NULL;
    CREATE INDEX messages_expiring ON messages (expires_at) WHERE ${EXPIRING};
    CREATE INDEX messages_free_form ON messages (contact) WHERE ${QUEUED_FREE_FORM};
    CREATE INDEX messages_by_contact ON messages ((id >> ${BLOCK_BITS}), contact);
    CREATE INDEX messages_by_provider ON messages (${PROVIDER_BLOCK}, provider_key) WHERE provider_key IS NOT NULL;
    CREATE INDEX messages_by_time ON messages (created_at) WHERE ${LANDMARK};
    CREATE UNIQUE INDEX messages_by_key ON messages (idempotency_key) WHERE idempotency_key IS NOT NULL;

    CREATE TABLE counts (
      state TEXT NOT NULL, stream BIGINT NOT NULL, reason TEXT NOT NULL, n BIGINT NOT NULL, top_id BIGINT NOT NULL,
      PRIMARY KEY (state, stream, reason)
    ) ${keyed};

    CREATE TABLE campaigns (id ${id}, tenant TEXT NOT NULL, state TEXT NOT NULL, body TEXT NOT NULL);
    CREATE INDEX campaigns_by_state ON campaigns (state);
    CREATE INDEX campaigns_of_tenant ON campaigns (tenant, id);

    CREATE TABLE aliases (
      alias TEXT NOT NULL, account TEXT NOT NULL, person TEXT NOT NULL, checked_at BIGINT NOT NULL DEFAULT 0,
      PRIMARY KEY (alias, account)
    ) ${keyed};
    CREATE INDEX aliases_of_person ON aliases (person, account);

    CREATE TABLE windows (
      contact TEXT NOT NULL, number TEXT NOT NULL, inbound_at BIGINT NOT NULL, PRIMARY KEY (contact, number)
    ) ${keyed};
    CREATE TABLE replies (
      contact TEXT NOT NULL, number TEXT NOT NULL, tenant TEXT NOT NULL, n BIGINT NOT NULL,
      PRIMARY KEY (contact, number, tenant)
    ) ${keyed};
    CREATE TABLE inbound_seen (hash TEXT PRIMARY KEY, at BIGINT NOT NULL) ${keyed};

    CREATE TABLE opt_outs (
      number TEXT NOT NULL, hash TEXT NOT NULL, source TEXT NOT NULL, contact TEXT, active BIGINT NOT NULL,
      at BIGINT NOT NULL, PRIMARY KEY (number, hash, source)
    ) ${keyed};
    CREATE INDEX opt_outs_by_hash ON opt_outs (hash);

    CREATE TABLE daily_recipients (
      contact TEXT NOT NULL, account TEXT NOT NULL, frees_at BIGINT NOT NULL, PRIMARY KEY (contact, account)
    ) ${keyed};
    CREATE TABLE daily_usage (
      account TEXT NOT NULL, frees_at BIGINT NOT NULL, n BIGINT NOT NULL, PRIMARY KEY (account, frees_at)
    ) ${keyed};

    CREATE TABLE holds (
      account TEXT NOT NULL, scope TEXT NOT NULL, subject TEXT NOT NULL, cause TEXT NOT NULL, code BIGINT,
      since BIGINT NOT NULL, probe_at BIGINT NOT NULL, PRIMARY KEY (account, scope, subject)
    ) ${keyed};

    CREATE TABLE early_statuses (provider_key BIGINT NOT NULL, at BIGINT NOT NULL, body TEXT NOT NULL);
    CREATE INDEX early_statuses_by_key ON early_statuses (provider_key);

    CREATE TABLE media (
      id TEXT PRIMARY KEY, tenant TEXT NOT NULL, content_type TEXT NOT NULL, size BIGINT, used_at BIGINT NOT NULL
    ) ${keyed};
    CREATE TABLE media_chunks (media TEXT NOT NULL, seq BIGINT NOT NULL, bytes ${bytes} NOT NULL, PRIMARY KEY (media, seq));
    CREATE TABLE uploads (
      media TEXT NOT NULL, number TEXT NOT NULL, provider_id TEXT, error TEXT, until BIGINT NOT NULL,
      PRIMARY KEY (media, number)
    ) ${keyed};

    CREATE TABLE outbox (
      id ${id}, destination TEXT NOT NULL, due_at BIGINT NOT NULL, tries BIGINT NOT NULL, created_at BIGINT NOT NULL,
      contact TEXT, body TEXT NOT NULL
    );
    CREATE INDEX outbox_due ON outbox (destination, due_at, id);

    CREATE TABLE directory (
      kind TEXT NOT NULL, name TEXT NOT NULL, version BIGINT NOT NULL UNIQUE, body TEXT, sealed TEXT, claim TEXT,
      PRIMARY KEY (kind, name), UNIQUE (claim, kind)
    ) ${keyed};

    CREATE TABLE causes (stream BIGINT NOT NULL, at BIGINT NOT NULL, reason TEXT NOT NULL, PRIMARY KEY (stream, at)) ${keyed};
    CREATE INDEX causes_by_time ON causes (at);
    CREATE TABLE downtimes (account TEXT NOT NULL, at BIGINT NOT NULL, since BIGINT NOT NULL, PRIMARY KEY (account, at)) ${keyed};
    CREATE INDEX downtimes_by_time ON downtimes (at);
    CREATE TABLE lives (node TEXT PRIMARY KEY, at BIGINT NOT NULL) ${keyed};

    CREATE TABLE nodes (
      id TEXT PRIMARY KEY, joined_at BIGINT NOT NULL, expires_at BIGINT NOT NULL, accounts TEXT NOT NULL, report TEXT
    ) ${keyed};
    CREATE TABLE leases (account TEXT PRIMARY KEY, node TEXT, epoch BIGINT NOT NULL, released_at BIGINT NOT NULL) ${keyed};
  `;
