import { FairlaneError, invalid } from '../core/refusal.js';

/** `send` is scheduled. The others are relayed: a `stream` unread, and a `json` body once it has been looked at. */
type Handling = 'send' | 'stream' | 'json';

export interface GraphTarget {
  /** Of a number, a business account, a media file, a template… */
  id: string;
  edge: string;
  handling: Handling;
  /** All that follows the version, with the query, as the caller wrote it. */
  relative: string;
  query: URLSearchParams;
}

/** What is not listed is refused, so that no other spelling of a send, and no future one, gets round the scheduler. */
const EDGES: [Handling, string[]][] = [
  ['send', ['messages', 'marketing_messages']],
  ['json', ['']],
  [
    'stream',
    ['media', 'uploads', 'message_templates', 'template_analytics', 'flows', 'assets', 'publish', 'deprecate'],
  ],
  ['stream', ['phone_numbers', 'subscribed_apps', 'whatsapp_business_profile', 'whatsapp_commerce_settings']],
  ['stream', ['register', 'deregister', 'request_code', 'verify_code', 'settings', 'conversational_automation']],
  ['stream', ['message_qrdls', 'block_users', 'calls', 'call_permissions']],
  ['stream', ['unpause', 'upsert_message_templates', 'whatsapp_business_encryption', 'smb_app_data', 'username']],
];
const HANDLING_OF_EDGE = new Map(EDGES.flatMap(([handling, edges]) => edges.map((edge) => [edge, handling] as const)));

/** With these parameters, one Graph call stands for others. */
const REDIRECTING = /^\W*(batch|method|relative.url)\b/i;
const VERSION = /^\/v\d+\.\d+(?=[/?]|$)/;
/** No dots and no escapes, so the provider cannot read it otherwise than we do. */
const PATH = /^\/(?:(?<id>\d+)(?:\/(?<edge>\w+)(?:(?<=\/message_qrdls)\/\w+)?)?\/?|(?<upload>upload:[\w=-]+))$/;

export function isGraphUrl(url: string): boolean {
  return VERSION.test(url);
}

/** `url` is a path and a query, not decoded. */
export function readGraphUrl(method: string, url: string): GraphTarget {
  const relative = url.replace(VERSION, '');
  const [path = ''] = relative.split('?', 1);
  const { id, edge = '', upload } = (isGraphUrl(url) && PATH.exec(path)?.groups) || {};
  const handling = upload ? 'stream' : id && HANDLING_OF_EDGE.get(edge);
  if (!handling || !(handling === 'send' ? ['POST'] : ['GET', 'POST', 'DELETE']).includes(method)) throw notServed();
  const query = new URLSearchParams(relative.slice(path.length));
  refuseRedirection([...query.keys()]);
  return { id: id ?? '', edge, handling, relative, query };
}

export function refuseRedirection(parameters: string[]): void {
  const path = parameters.find((name) => REDIRECTING.test(name));
  if (path) throw invalid([{ path, message: 'is not relayed. Make each call by itself, with its own HTTP method.' }]);
}

function notServed(): FairlaneError {
  return new FairlaneError(
    'not_found',
    'fairlane neither schedules nor relays this call. Send a message with POST /v25.0/{phoneNumberId}/messages, and make other calls to Meta directly.',
  );
}
