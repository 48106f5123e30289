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

const KNOWN_WORD = new RegExp(
  [...PHONE_WORDS.flat(), ...NEUTRAL_WORDS].sort((a, b) => b.length - a.length).join('|'),
  'g',
);

/** How surely a column's name says "phone number": 0 for not at all, higher for surer. */
export function phoneRankOf(name: string): number {
  const key = keyOf(name);
  if (VAGUE_NAMES.includes(key)) return 1;
  const words: string[] = key.match(KNOWN_WORD) ?? [];
  if (words.join('') !== key) return 0;
  const place = PHONE_WORDS.findIndex((kind) => words.some((word) => kind.includes(word)));
  return place < 0 ? 0 : PHONE_WORDS.length + 1 - place;
}

function keysOf(words: string): string[] {
  return words.split(' ').map(keyOf);
}
