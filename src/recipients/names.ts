/** A name without its case, accents, spacing and punctuation: `Téléphone_1` and `telephone 1` have one key. */
export function keyOf(name: string): string {
  const plain = name
    .normalize('NFKD')
    .toLowerCase()
    .replace(/[\u0300-\u036f]|[^\p{L}\p{M}\p{N}]/gu, '');
  return plain || name;
}

/** Words that make a column a phone column, those likeliest to be on WhatsApp first. */
const PHONE_WORDS = [
  'whatsapp whats wa wpp zap واتساب ватсап',
  'mobile mob cell cellphone cellular celular cel móvil telemóvel portable cellulare handy mobil mobiel gsm cep hp ' +
    'komórka komórkowy мобильный сотовый جوال الجوال موبايل الموبايل मोबाइल 手机 手機 携帯 휴대폰 휴대전화 มือถือ נייד',
  'phone telephone tel msisdn e164 teléfono telefone fone telefon telefonu telefoon telepon telp puhelin tlf sđt ' +
    'điệnthoại телефон телефона τηλέφωνο هاتف الهاتف फ़ोन फोन 电话 電話 전화 โทรศัพท์ טלפון',
].map(keysOf);

/** Whole names that mean a phone column only where no better one is there. */
const VAGUE_NAMES = keysOf('to recipient number número nummer contact contactnumber contactno contato contacto bsuid');

/** Words that may stand beside a phone word. Any other, as in "Agent phone" or "Phone type", changes the meaning. */
const NEUTRAL_WORDS = keysOf(
  'number num no nr n número nummer numer nomor numarası số номер رقم नंबर 号码 號碼 号 番号 번호 เบอร์ id de do di ' +
    'customer client cliente contact contato contacto recipient user primary main principal value 1',
);

/** Words for one of a person's own numbers or addresses. A delivery may be for someone else, so `shipping` comes last. */
const QUALIFIERS = keysOf('billing home work business personal default address shipping');

const COUNTRY_WORDS = keysOf(
  'country país paese pays land länder kraj kraju ülke negara страна страны країна الدولة البلد देश 国家 國家 国 국가 ประเทศ',
);
const DIALLING_WORDS = keysOf('dial dialing dialling calling isd idd ddi international intl');
/** Each may also be an area code or a title. */
const PREFIX_WORDS = keysOf('prefix prefijo prefixo prefisso préfixe indicatif indicativo vorwahl cc');
const CODE_WORDS = keysOf('code código codice kod kode kodu код رمز 代码 iso iso2 iso3 alpha2 name region');
const FILLER_WORDS = keysOf('of in du del with without plus residence residencia');

const phoneWordsIn = wordReader([...PHONE_WORDS.flat(), ...NEUTRAL_WORDS, ...QUALIFIERS]);
const countryWordsIn = wordReader([
  ...[...PHONE_WORDS.flat(), ...NEUTRAL_WORDS, ...QUALIFIERS],
  ...[...COUNTRY_WORDS, ...DIALLING_WORDS, ...PREFIX_WORDS, ...CODE_WORDS, ...FILLER_WORDS],
]);

/** How surely a column's name says "phone number": 0 for not at all, higher for surer. */
export function phoneRankOf(name: string): number {
  if (VAGUE_NAMES.includes(keyOf(name))) return 1;
  const words = phoneWordsIn(name);
  const place = PHONE_WORDS.findIndex((kind) => hasAny(words, kind));
  if (place < 0) return 0;
  if (words.includes('shipping')) return 2;
  return (hasAny(words, QUALIFIERS) ? 5 : 8) - place;
}

/** How surely a column's name says "country" or "dialling code". */
export function countryNameOf(name: string): 'certain' | 'likely' | 'possible' | undefined {
  const words = countryWordsIn(name);
  // "Land" is also English, and "Country ID" may be a database's own number.
  if (hasAny(words, COUNTRY_WORDS))
    return words.includes('id') ? undefined : words[0] === 'land' ? 'likely' : 'certain';
  const isCode = hasAny(words, CODE_WORDS);
  if (hasAny(words, [...DIALLING_WORDS, ...PREFIX_WORDS]) || (isCode && hasAny(words, PHONE_WORDS.flat())))
    return 'likely';
  return isCode ? 'possible' : undefined;
}

export function qualifierOf(name: string): string | undefined {
  return countryWordsIn(name).find((word) => QUALIFIERS.includes(word));
}

/** Splits a name into these words. It gives none if the name has any other. */
function wordReader(known: string[]): (name: string) => string[] {
  const word = new RegExp(known.sort((a, b) => b.length - a.length).join('|'), 'g');
  return (name) => {
    const key = keyOf(name);
    const words: string[] = key.match(word) ?? [];
    return words.join('') === key ? words : [];
  };
}

function hasAny(words: string[], kind: string[]): boolean {
  return words.some((word) => kind.includes(word));
}

function keysOf(words: string): string[] {
  return words.split(' ').map(keyOf);
}
