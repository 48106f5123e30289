export type { AccountEvent, NumberEvent, TemplateEvent } from './account-events.js';
export type { Contact, Echo, Inbound, Preference } from './events.js';
export type { Action, Interceptor, Script } from './faults.js';
export type { Counts, LedgerEntry, OtherCall, Upload } from './ledger.js';
export { type Mock, startMock } from './mock.js';
export type { MockOptions, NumberOptions, StatusName, WebhookOptions } from './options.js';
export type { StatusDetails } from './statuses.js';
export type { TemplateComponent, TemplateDefinition } from './templates.js';
