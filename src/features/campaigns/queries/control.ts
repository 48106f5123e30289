import type { Campaign } from '../../../core/campaign.js';
import type { Move } from '../../../core/campaign-audience.js';
import { OPT_OUT_RATE } from '../../../core/campaign-protection.js';
import * as states from '../../../core/campaign-states.js';
import { heldTemplate, templateSubject } from '../../../core/hold.js';
import { formatId } from '../../../core/ids.js';
import { FairlaneError } from '../../../core/refusal.js';
import { procedure } from '../../../store/procedure.js';
import { FOR_UPDATE, inTexts, sql } from '../../../store/sql.js';
import type { Transaction } from '../../../store/transaction.js';
import { counted, countersOf } from './counters.js';
import { releaseSources } from './follow-ups.js';
import { type CampaignSnapshot, snapshotOf } from './read.js';
import { CAMPAIGN_CHANGE, type CampaignRef, campaignsWhere, findCampaign, saveCampaign } from './records.js';
import { neighboursOf } from './repeats.js';
import { rowCountOf } from './rows.js';

// Each of these writes the campaign's one row, and none of its messages.

export type NewCampaign = Pick<Campaign, 'tenant' | 'number' | 'name' | 'content' | 'defaults' | 'fingerprint'> &
  states.Schedule;

export const create = procedure(
  async (tx, { key, ...fields }: NewCampaign & { key: string | undefined }): Promise<CampaignSnapshot> => {
    const earlier = await madeWithKey(tx, fields, key);
    if (earlier) return snapshotOf(tx, [earlier]);
    states.checkDeadline(fields, tx.nowMs);
    const [[id = 0], [rowsAfterId = 0]] = await Promise.all([
      tx.db.nextIds('campaigns', 1),
      tx.db.nextIds('messages', 1),
    ]);
    const insert = sql`INSERT INTO campaigns (id, tenant, state, body, idempotency_key)
    VALUES (${id}, ${fields.tenant}, 'draft', '', ${key ?? null}) ON CONFLICT DO NOTHING`;
    // Another node may have taken the key since we looked.
    if (!(await tx.db.run(insert))) return snapshotOf(tx, [(await madeWithKey(tx, fields, key)) as Campaign]);
    // A draft gives no event: a dry run makes one too.
    const campaign: Campaign = {
      ...fields,
      id,
      state: 'draft',
      announced: 'draft',
      createdAtMs: tx.nowMs,
      rowsAfterId,
    };
    await saveCampaign(tx, campaign);
    return snapshotOf(tx, [campaign]);
  },
  CAMPAIGN_CHANGE,
);

async function madeWithKey(tx: Transaction, { tenant, fingerprint }: NewCampaign, key: string | undefined) {
  if (key === undefined) return undefined;
  const [campaign] = await campaignsWhere(tx, sql`WHERE tenant = ${tenant} AND idempotency_key = ${key}`);
  if (!campaign || campaign.fingerprint === fingerprint) return campaign;
  const message = `This idempotency key made ${formatId('cmp', campaign.id)}, from a different request. Use a new key.`;
  throw new FairlaneError('idempotency_conflict', message);
}

function control<Input extends CampaignRef>(
  change: (campaign: Campaign, tx: Transaction, input: Input) => Campaign | Promise<Campaign>,
) {
  return procedure(async (tx, input: Input): Promise<CampaignSnapshot> => {
    const before = await findCampaign(tx, input, 'lock');
    const after = await change(before, tx, input);
    if (after !== before) await saveCampaign(tx, after);
    return snapshotOf(tx, [after]);
  }, CAMPAIGN_CHANGE);
}

/** With `compared`, nothing changes if a campaign that this one may repeat has started since it was compared with those. */
type Compared = CampaignRef & { compared: number[] | undefined };

async function hasNewNeighbour(tx: Transaction, campaign: Campaign, { compared }: Compared, move?: Move) {
  if (!compared) return false;
  // The tenant's oldest campaign is the lock under which its starts take turns, on every node.
  await tx.db.tuples(sql`SELECT id FROM campaigns WHERE tenant = ${campaign.tenant} ORDER BY id LIMIT 1 ${FOR_UPDATE}`);
  return (await neighboursOf(tx, campaign, move)).some(({ id }) => !compared.includes(id));
}

export const update = control(async (campaign, tx, input: Compared & { changes: states.CampaignEdit }) => {
  const edited = states.edit(campaign, input.changes, (await rowCountOf(tx, campaign, 'all')) > 0, tx.nowMs);
  return (await hasNewNeighbour(tx, campaign, input, { sendAtMs: edited.sendAtMs })) ? campaign : edited;
});

export const start = control(async (campaign, tx, input: Compared) => {
  const started = states.start(campaign, await rowCountOf(tx, campaign, 'all'), tx.nowMs);
  return started === campaign || (await hasNewNeighbour(tx, campaign, input)) ? campaign : started;
});

export const pause = control((campaign, { nowMs }, { tenant }) => states.pause(campaign, tenant === undefined, nowMs));

export const resume = control(async (campaign, tx, { tenant }) => {
  const resumed = states.resume(campaign, tenant === undefined, tx.nowMs);
  if (resumed === campaign) return campaign;
  // Whoever resumes has probably mended the template, so its hold is probed at once.
  const number = tx.settings.numbers.get(campaign.number);
  const subjects = campaign.templates?.map((each) => heldTemplate(templateSubject(each), number)) ?? [];
  await tx.db.run(sql`UPDATE holds SET probe_at = ${tx.nowMs} WHERE account = ${tx.session.accountOf(campaign.number)}
    AND (scope = 'templates' OR (scope = 'template' AND subject ${inTexts(subjects)}))`);
  if (campaign.pause?.cause !== OPT_OUT_RATE) return resumed;
  return { ...resumed, optOutsAtResume: counted(await countersOf(tx, [campaign.id]), 'opted_out') };
});

export const cancel = control((campaign, { nowMs }) => states.cancel(campaign, nowMs));

const emptying = (change: typeof states.clear) =>
  control(async (campaign, tx) => {
    const emptied = change(campaign, tx.nowMs);
    await releaseSources(tx, campaign.id, campaign.rowsAfterId);
    return emptied;
  });

export const clear = emptying(states.clear);
export const remove = emptying(states.remove);
