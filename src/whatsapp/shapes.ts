import { asList, asObject, isObject } from '../schema/json.js';
import { all, byType, fields, isAbsent, list, optional, orJsonText, type Rule, text } from './rules.js';

// What Meta requires of each type of message. Where its limit is not known, there is none here.

const MAX_LIST_ROWS = 10;

const idOrLink: Rule = (value, path, issues) => {
  if (!isObject(value)) return;
  if (isAbsent(value.id) === isAbsent(value.link)) {
    issues.push({
      path,
      message: `has ${isAbsent(value.id) ? 'neither an id nor' : 'both an id and'} a link. Give one.`,
    });
  }
};

const oneLine: Rule = (value, path, issues) => {
  if (typeof value === 'string' && /[\n\t]| {5}/.test(value)) {
    const fault = 'has a line break, a tab or five spaces in a row, which WhatsApp refuses in a template parameter.';
    issues.push({ path, message: `${fault} Use single spaces.` });
  }
};

const fewRows: Rule = (sections, path, issues) => {
  const rows = asList(sections).reduce((sum: number, section) => sum + asList(asObject(section).rows).length, 0);
  if (rows > MAX_LIST_ROWS) issues.push({ path, message: `has ${rows} rows in all. Write at most ${MAX_LIST_ROWS}.` });
};

// Meta's own example of a call button has no index.
const buttonIndex: Rule = (button, path, issues) => {
  const { sub_type, index } = asObject(button);
  if (isObject(button) && String(sub_type).toLowerCase() !== 'voice_call') text()(index, `${path}.index`, issues);
};

const media = all(fields({ id: optional(text()), link: optional(text()) }), idOrLink);
const captionedMedia = all(
  fields({ id: optional(text()), link: optional(text()), caption: optional(text(1024)) }),
  idOrLink,
);
const location = fields({ latitude: text(), longitude: text() });
const attachments = {
  image: fields({ image: media }),
  video: fields({ video: media }),
  gif: fields({ gif: media }),
  document: fields({ document: media }),
};

const parameters = optional(
  list(
    byType({
      ...attachments,
      text: fields({ text: all(text(32_768), oneLine) }),
      location: fields({ location }),
      currency: fields({ currency: fields({ fallback_value: text(), code: text(), amount_1000: text() }) }),
      date_time: fields({ date_time: fields({ fallback_value: text() }) }),
      coupon_code: fields({ coupon_code: text(20) }),
    }),
  ),
);
const components = {
  header: fields({ parameters }),
  body: fields({ parameters }),
  button: all(fields({ sub_type: text(), parameters }), buttonIndex),
};
const templateCards = list(fields({ components: optional(list(byType(components))) }), { least: 1, most: 10 });
const template = fields({
  name: text(512),
  language: fields({ code: text(35) }),
  components: optional(list(byType({ ...components, carousel: fields({ cards: templateCards }) }))),
});

const header = optional(byType({ ...attachments, text: fields({ text: text(60) }) }));
const footer = optional(fields({ text: text(60) }));

function prompt(bodyCharacters: number, action: Record<string, Rule>): Rule {
  return fields({ body: fields({ text: text(bodyCharacters) }), action: orJsonText(fields(action)), header, footer });
}

const replyButton = byType({ reply: fields({ reply: fields({ id: text(256), title: text(20) }) }) });
const row = fields({ id: text(200), title: text(24), description: optional(text(72)) });
const section = fields({ title: optional(text(24)), rows: list(row, { least: 1 }) });
const card = fields({ header, body: optional(fields({ text: text(160) })) });

const interactiveOfType = byType({
  button: prompt(1024, { buttons: list(replyButton, { least: 1, most: 3 }) }),
  list: prompt(4096, { button: text(20), sections: all(list(section, { least: 1, most: 10 }), fewRows) }),
  cta_url: prompt(1024, { parameters: fields({ display_text: text(20), url: text() }) }),
  location_request_message: prompt(1024, { name: text() }),
  carousel: prompt(1024, { cards: list(card, { least: 2, most: 10 }) }),
  flow: prompt(1024, { parameters: fields({ flow_cta: text() }) }),
});
const interactive: Rule = (value, path, issues) =>
  (isAbsent(asObject(value).type) ? fields({ type: text() }) : interactiveOfType)(value, path, issues);

/** A message's `type` names the key that holds its content. */
export const SHAPE_OF_TYPE: ReadonlyMap<string, Rule> = new Map(
  Object.entries({
    text: fields({ body: text(4096) }),
    template,
    image: captionedMedia,
    video: captionedMedia,
    document: captionedMedia,
    audio: media,
    sticker: media,
    location,
    contacts: list(fields({ name: fields({ formatted_name: text() }) }), { least: 1, most: 257 }),
    reaction: fields({ message_id: text(), emoji: optional(text()) }),
    interactive,
  }),
);
