import type { NumberSettings } from './settings.js';

// Model-made lists. They leave out what customers also write about an order or a chat, such as "cancel" and "end".
const WORDS: Record<string, [stop: string, start: string]> = {
  English: [
    'stop, stop all, stop promotions, stop marketing, unsubscribe, opt out',
    'start, unstop, resume promotions, subscribe, resubscribe, opt in',
  ],
  Spanish: [
    'baja, darme de baja, dar de baja, desuscribir, desuscribirme, detener, detener promociones',
    'alta, darme de alta, suscribir, suscribirme, reanudar promociones',
  ],
  Portuguese: [
    'parar, pare, sair, descadastrar, parar promoções, interromper promoções',
    'recadastrar, retomar promoções',
  ],
  French: ['arrêt, arrêter, désabonner, se désabonner, désinscrire, arrêter les promotions', 'réabonner, s’abonner'],
  German: ['stopp, abmelden, abbestellen, werbung stoppen', 'abonnieren'],
  Italian: ['disiscrivimi, disiscriviti, annulla iscrizione, interrompi promozioni', 'iscrivimi'],
  Dutch: ['afmelden, uitschrijven, stoppen', 'abonneren'],
  Turkish: ['durdur, abonelikten çık, promosyonları durdur', 'abone ol'],
  'Indonesian and Malay': ['berhenti, berhenti berlangganan, hentikan promosi, henti', 'berlangganan, langgan'],
  Swahili: ['jiondoe', 'jiunge'],
  Russian: ['стоп, отписаться, отписка', 'старт, подписаться'],
  Arabic: ['توقف, إيقاف, إلغاء الاشتراك, إيقاف العروض الترويجية', 'اشتراك, اشترك'],
  Urdu: ['بند کریں, ان سبسکرائب', 'سبسکرائب'],
  Hindi: ['बंद करो, बंद करें, रोकें, स्टॉप, अनसब्सक्राइब, band karo', 'शुरू करें, सब्सक्राइब'],
  Bengali: ['বন্ধ করুন, আনসাবস্ক্রাইব', 'সাবস্ক্রাইব'],
  Hebrew: ['הסר, הסרה', 'הרשמה מחדש'],
  Chinese: ['退订, 退訂, 取消订阅, 取消訂閱', '订阅, 訂閱'],
};

const BUILT_IN_STOP = Object.values(WORDS).flatMap(([stop]) => stop.split(', '));
const BUILT_IN_START = Object.values(WORDS).flatMap(([, start]) => start.split(', '));

const LONGEST_TEXT = 200;
/** Accents, Arabic vowel signs and emoji variants. The vowel signs of Indian scripts tell words apart, and stay. */
const OPTIONAL_MARKS = /[\u0300-\u036f]|[\u064b-\u065f]|\u0640|[\ufe00-\ufe0f]/g;

const normalLists = new WeakMap<string[], Set<string>>();

export type Keyword = 'stop' | 'start';

/** What a whole message, or a button's label, asks for. A word on both lists stops. */
export function keywordOf(
  text: string,
  { stopWords = BUILT_IN_STOP, startWords = BUILT_IN_START }: Pick<NumberSettings, 'stopWords' | 'startWords'>,
): Keyword | undefined {
  if (text.length > LONGEST_TEXT) return undefined;
  const word = normal(text);
  if (normalList(stopWords).has(word)) return 'stop';
  return normalList(startWords).has(word) ? 'start' : undefined;
}

function normalList(words: string[]): Set<string> {
  const list = normalLists.get(words) ?? new Set(words.map(normal));
  normalLists.set(words, list);
  return list;
}

/** Without case, accents, spaces and punctuation. A word that is all symbols, such as an emoji, keeps them. */
function normal(text: string): string {
  // Through upper case, so that ß meets ss and a dotless ı meets i.
  const plain = text.normalize('NFKD').toUpperCase().toLowerCase().replace(OPTIONAL_MARKS, '');
  return plain.replace(/[^\p{L}\p{M}\p{N}]/gu, '') || plain.trim();
}
