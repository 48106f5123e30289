import { type TProperties, type TSchema, Type } from '@sinclair/typebox';
import { type TypeCheck, TypeCompiler } from '@sinclair/typebox/compiler';
import { type MockOptions, oneOf } from './options.js';

type Checks = Map<string, TypeCheck<TSchema>>;

export interface Shapes {
  envelope: TypeCheck<TSchema>;
  receipt: TypeCheck<TSchema>;
  /** By the message's `type`. */
  content: Checks;
  /** By `interactive.type`. Other kinds pass, as Meta has many. */
  interactive: Checks;
}

const { Object: object, Optional: optional } = Type;
const word = Type.String({ minLength: 1 });
const anyText = optional(Type.String());
const list = (item: TSchema, minItems: number, maxItems: number): TSchema => Type.Array(item, { minItems, maxItems });
const numeric = Type.Union([Type.Number(), Type.RegExp(/^-?\d+(\.\d+)?$/)], { description: 'a number' });
const product = Type.Literal('whatsapp');

function compileShapes(regExpFlags: string): Shapes {
  const text = (max: number, min = 1): TSchema =>
    Type.RegExp(new RegExp(`^.{${min},${max}}$`, regExpFlags), { description: `text of ${min} to ${max} characters` });
  const source = { id: optional(Type.Union([word, Type.Integer()])), link: optional(Type.RegExp(/^https?:\/\/\S/)) };
  const caption = optional(text(1024, 0));
  const noCaption = optional(Type.Never({ description: 'left out for this type' }));
  const body = (max: number): TSchema => object({ text: text(max) });
  const named = (name: string, rest: TProperties = {}): TSchema => object({ name: Type.Literal(name), ...rest });
  const row = object({ id: text(200), title: text(24), description: optional(text(72, 0)) });
  const component = object({ type: word, parameters: optional(Type.Array(object({ type: word }))) });

  const content = {
    text: object({ body: text(4096), preview_url: optional(Type.Boolean()) }),
    image: object({ ...source, caption }),
    video: object({ ...source, caption }),
    document: object({ ...source, caption, filename: anyText }),
    audio: object({ ...source, caption: noCaption, voice: optional(Type.Boolean()) }),
    sticker: object({ ...source, caption: noCaption }),
    location: object({ latitude: numeric, longitude: numeric, name: anyText, address: anyText }),
    contacts: list(object({ name: object({ formatted_name: word }) }), 1, 257),
    reaction: object({ message_id: word, emoji: anyText }),
    template: object({
      name: text(512),
      language: object({ code: word }),
      components: optional(Type.Array(component)),
    }),
    interactive: object({
      type: word,
      header: optional(object({ type: word, text: optional(text(60)) })),
      footer: optional(body(60)),
      action: object({}),
    }),
  };

  const replyButton = object({ type: Type.Literal('reply'), reply: object({ id: text(256), title: text(20) }) });
  const section = object({ title: optional(text(24)), rows: list(row, 1, 10) });
  const card = object({ card_index: numeric, header: object({}), body: optional(body(160)), action: object({}) });
  const link = object({ display_text: text(20), url: word });
  const flow = object({ flow_message_version: numeric, flow_cta: text(30) });
  const interactive = {
    button: object({ body: body(1024), action: object({ buttons: list(replyButton, 1, 3) }) }),
    list: object({
      header: optional(object({ type: Type.Literal('text') })),
      body: body(4096),
      action: object({ button: text(20), sections: list(section, 1, 10) }),
    }),
    cta_url: object({ body: body(1024), action: named('cta_url', { parameters: link }) }),
    location_request_message: object({ body: body(1024), action: named('send_location') }),
    request_contact_info: object({ action: named('request_contact_info') }),
    carousel: object({ body: body(1024), action: object({ cards: list(card, 2, 10) }) }),
    flow: object({ body: body(1024), action: named('flow', { parameters: flow }) }),
  };

  const envelope = object({
    messaging_product: product,
    recipient_type: optional(oneOf('individual', 'group')),
    to: optional(Type.Union([word, Type.Integer()], { description: 'a phone number or a group id' })),
    recipient: optional(Type.RegExp(/^[A-Z]{2}\.(ENT\.)?[A-Za-z0-9]{1,128}$/, { description: 'a user id' })),
    type: optional(word),
    context: optional(object({ message_id: word })),
    biz_opaque_callback_data: optional(text(512, 0)),
    category: optional(oneOf('utility', 'authentication')),
    product_policy: optional(oneOf('CLOUD_API_FALLBACK', 'STRICT')),
  });
  const receipt = object({
    messaging_product: product,
    status: Type.Literal('read'),
    message_id: word,
    typing_indicator: optional(object({ type: Type.Literal('text') })),
  });

  const compileAll = (schemas: TProperties): Checks =>
    new Map(Object.entries(schemas).map(([name, schema]) => [name, TypeCompiler.Compile(schema)]));
  return {
    envelope: TypeCompiler.Compile(envelope),
    receipt: TypeCompiler.Compile(receipt),
    content: compileAll(content),
    interactive: compileAll(interactive),
  };
}

const SHAPES = { codePoints: compileShapes('su'), utf16: compileShapes('s') };

export function shapesFor({ lengthUnit = 'codePoints' }: MockOptions): Shapes {
  return SHAPES[lengthUnit];
}
