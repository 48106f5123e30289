import { type Static, type TSchema, Type } from '@sinclair/typebox';
import { Config, LaneConfig, NumberConfig, TenantConfig } from '../config/schema.js';
import { LANES, perLane } from '../core/words.js';
import { Fields } from '../schema/common.js';
import { Duration, Name, oneOf } from '../schema/scalars.js';

const { Optional, Pick } = Type;

export const MAX_MESSAGES = 1_000_000;
const MAX_ENTRIES = 1000;

const Named = <Entry extends TSchema>(entry: Entry) =>
  Type.Record(Name, entry, {
    additionalProperties: false,
    maxProperties: MAX_ENTRIES,
    expected: `an object with one key for each name, up to ${MAX_ENTRIES}`,
  });
const Listed = <Entry extends TSchema>(entry: Entry) =>
  Optional(Type.Array(entry, { maxItems: MAX_ENTRIES, expected: `a list of up to ${MAX_ENTRIES}` }));

const Count = Type.Integer({ minimum: 1, maximum: MAX_MESSAGES, expected: `a count up to ${MAX_MESSAGES}` });

const SOURCE = {
  tenant: Name,
  from: Name,
  at: Optional(Duration),
  cost: Optional(
    Type.Integer({ minimum: 1, maximum: 1000, expected: '1 for text, 2 for media, or more for an upload' }),
  ),
};

/** Where a key is also a setting, it is written as in the configuration and has the same default. */
export const WorkloadFile = Fields({
  ...Pick(Config, ['policy', 'slots']).properties,
  lanes: Optional(
    Fields(perLane(() => Optional(Fields(Pick(LaneConfig, ['weight', 'reservedSlots', 'promoteAfter']).properties)))),
  ),
  numbers: Named(Fields({ ...Pick(NumberConfig, ['rate', 'reserve']).properties, latency: Optional(Duration) })),
  tenants: Named(Fields(Pick(TenantConfig, ['weight']).properties)),
  campaigns: Listed(Fields({ ...SOURCE, size: Count })),
  traffic: Listed(Fields({ ...SOURCE, lane: oneOf(LANES), every: Duration, for: Duration, burst: Optional(Count) })),
});
export type WorkloadFile = Static<typeof WorkloadFile>;
