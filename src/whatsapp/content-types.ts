// What a message can hold, for the compiler. `content.ts` checks the same at run time.

/** An id from `uploadMedia()` or from the provider, or a public URL. */
export type MediaSource = { id: string; link?: never } | { link: string; id?: never };

interface Place {
  latitude: string | number;
  longitude: string | number;
  name?: string;
  address?: string;
}

/** `type` names the key that holds the rest. */
type Tagged<Kinds> = { [Type in keyof Kinds]: { type: Type } & { [Key in Type]: Kinds[Type] } }[keyof Kinds];

interface Attachments {
  image: MediaSource;
  video: MediaSource;
  gif: MediaSource;
  document: MediaSource & { filename?: string };
}

export type TemplateParameter = Tagged<
  Attachments & {
    text: string;
    payload: string;
    coupon_code: string;
    location: Place;
    currency: { fallback_value: string; code: string; amount_1000: number | string };
    date_time: { fallback_value: string };
    limited_time_offer: { expiration_time_ms: number };
    product: { product_retailer_id: string; catalog_id: string };
    action: Record<string, unknown>;
  }
> & { parameter_name?: string };

type ButtonType = 'quick_reply' | 'url' | 'copy_code' | 'flow' | 'catalog' | 'mpm' | 'order_details' | 'voice_call';

export type TemplateComponent =
  | { type: 'header' | 'body' | 'limited_time_offer'; parameters?: readonly TemplateParameter[] }
  | { type: 'button'; sub_type: ButtonType; index?: string | number; parameters?: readonly TemplateParameter[] }
  | { type: 'carousel'; cards: readonly { card_index: number; components: readonly TemplateComponent[] }[] };

type Header = Tagged<Attachments & { text: string }>;

interface Actions {
  button: { buttons: readonly { type: 'reply'; reply: { id: string; title: string } }[] };
  list: {
    button: string;
    sections: readonly { title?: string; rows: readonly { id: string; title: string; description?: string }[] }[];
  };
  cta_url: { name: 'cta_url'; parameters: { display_text: string; url: string } };
  location_request_message: { name: 'send_location' };
  request_contact_info: { name: 'request_contact_info' };
  carousel: { cards: readonly Record<string, unknown>[] };
  flow: { name: 'flow'; parameters: { flow_cta: string; [field: string]: unknown } };
}

type Interactive = { [Type in keyof Actions]: { type: Type; action: Actions[Type] } }[keyof Actions] & {
  header?: Header;
  body: { text: string };
  footer?: { text: string };
};

interface ContactCard {
  name: { formatted_name: string; [part: string]: string };
  phones?: readonly { phone: string; type?: string; wa_id?: string }[];
  emails?: readonly { email: string; type?: string }[];
  urls?: readonly { url: string; type?: string }[];
  addresses?: readonly Record<string, string>[];
  org?: { company?: string; department?: string; title?: string };
  birthday?: string;
}

interface Kinds {
  text: { body: string; preview_url?: boolean };
  template: {
    name: string;
    language: { code: string; policy?: 'deterministic' };
    components?: readonly TemplateComponent[];
  };
  image: MediaSource & { caption?: string };
  video: MediaSource & { caption?: string };
  document: MediaSource & { caption?: string; filename?: string };
  audio: MediaSource & { voice?: boolean };
  sticker: MediaSource;
  location: Place;
  contacts: readonly ContactCard[];
  reaction: { message_id: string; emoji: string };
  interactive: Interactive;
}

/** One kind of content, as in `ContentOf<'template'>`. */
export type ContentOf<Type extends keyof Kinds> = Tagged<Pick<Kinds, Type>> & {
  /** The provider's id of a message to quote. */
  context?: { message_id: string };
};

declare const UNTYPED: unique symbol;
export type UntypedContent = { type: typeof UNTYPED };

/** The provider's message object, without the addressing fields. */
export type MessageContent = ContentOf<keyof Kinds> | UntypedContent;

/** For a kind of message, or a field, that these types do not know. It is still checked when it is sent. */
export function untypedContent(content: { type: string; [part: string]: unknown }): UntypedContent {
  return content as unknown as UntypedContent;
}
