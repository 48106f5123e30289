import type { Issue } from '../../core/refusal.js';
import { moment } from './format.js';
import { isReason, reasonOf } from './reasons.js';

/** The API's fields, by the labels that they have here. */
const LABELS = new Map(
  Object.entries({
    phoneColumn: 'Phone column',
    countryColumn: 'Country column',
    timeZoneColumn: 'Time zone column',
    sendAt: 'Not before',
    expiresAt: 'Deadline',
    sendWindow: 'Send window',
    providerId: 'Provider’s id',
  }),
);

/** Fields whose names are also ordinary words, and so are replaced only as the path of an issue. */
const SUBJECTS = new Map(Object.entries({ to: 'The recipient', from: 'The number', tenant: 'The tenant' }));

const TIME = /\d{4}-\d\d-\d\dT[\d:.]+Z/g;
const FIELD = new RegExp(`\\b(${[...LABELS.keys()].join('|')})\\b`, 'g');
/** Only where the API's sentences put a reason, since a template may have the same name as one. */
const REASON = /(?<=: | as | \()\w+(?=\)|\.$)/g;

/** A sentence of the API, with local times, and with words for its fields and reasons. */
export function plain(sentence: string): string {
  return sentence
    .replace(TIME, (time) => (Number.isNaN(Date.parse(time)) ? time : moment(time)))
    .replace(FIELD, (field) => `“${LABELS.get(field)}”`)
    .replace(REASON, (word) => (isReason(word) ? `“${reasonOf(word).name}”` : word));
}

/** What went wrong, and then each issue that this leaves out. */
export function sentencesOf({ message, issues = [] }: Error & { issues?: Issue[] }): string[] {
  const isMadeOfIssues = issues[0] && message.startsWith(`${issues[0].path} ${issues[0].message}`.trim());
  const listed = issues
    .filter((issue) => isMadeOfIssues || !message.includes(issue.message))
    .map((issue) => `${SUBJECTS.get(issue.path) ?? issue.path} ${issue.message}`.trim());
  return (isMadeOfIssues ? listed : [message, ...listed]).map(plain);
}
