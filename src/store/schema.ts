/**
 * An index on a random key, such as a phone number, would dirty one page for every message. These lead with the
 * message's block of ids instead, so that writes stay on a few pages, and a search probes each block.
 */
export const BLOCK_BITS = 12;
/** The same block, spelt another way, so that PostgreSQL cannot take the index of contacts for that of provider ids. */
export const PROVIDER_BLOCK = `(id / ${2 ** BLOCK_BITS})`;

/** A search must repeat a partial index's condition word for word. */
export const EXPIRING = `state = 'queued' AND expires_at IS NOT NULL`;
export const LANDMARK = 'id % 1024 = 0';
// Not a list after IN, for which SQLite would build a table on every write.
export const QUEUED_FREE_FORM = `state = 'queued'
  AND (lane_reason = 'reply' OR lane_reason = 'reply_budget_spent' OR lane_reason = 'no_recent_inbound')`;
