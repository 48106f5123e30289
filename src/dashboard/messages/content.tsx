import type { VNode } from 'preact';
import { inWords } from '../words/format.js';

interface Content {
  type?: string;
  text?: { body?: string };
  button?: { text?: string };
  interactive?: { body?: { text?: string }; button_reply?: { title?: string }; list_reply?: { title?: string } };
  reaction?: { emoji?: string };
  image?: { caption?: string };
  video?: { caption?: string };
  document?: { caption?: string };
  template?: {
    name?: string;
    language?: { code?: string };
    /** Some clients write null for a part that they do not use. */
    components?: Component[] | null;
  };
}

interface Component {
  type?: string;
  index?: string | number;
  parameters?: Parameter[] | null;
}

interface Parameter {
  text?: string;
  parameter_name?: string;
}

function wordsOf({ text, button, interactive, reaction, image, video, document }: Content): string | undefined {
  const chosen = interactive?.button_reply ?? interactive?.list_reply;
  const places = [
    text?.body,
    button?.text,
    interactive?.body?.text,
    chosen?.title,
    reaction?.emoji,
    (image ?? video ?? document)?.caption,
  ];
  return places.find((words) => typeof words === 'string');
}

/** A message's words, and a template by its parameters: only the provider has its wording. The rest is folded JSON. */
export function ContentSample({ content, caption }: { content: unknown; caption?: string }): VNode {
  const { type, template, ...parts } = (content ?? {}) as Content;
  const words = content ? wordsOf(parts) : 'Its content has been erased.';
  return (
    <div class="sample">
      {caption && <small>{caption}</small>}
      {words && <p class="verbatim">{words}</p>}
      {type === 'template' && <Template {...template} />}
      {type && type !== 'text' && type !== 'template' && (
        <details>
          <summary>{inWords(String(type))}</summary>
          <pre>{JSON.stringify(content, null, 2)}</pre>
        </details>
      )}
    </div>
  );
}

/** The header, the body and each button count their parameters from 1. */
function placeOf({ type, index }: Component): string {
  return inWords(`${type}`.toLowerCase()) + (index === undefined ? '' : ` ${Number(index) + 1}`);
}

function Template({ name, language, components }: NonNullable<Content['template']>): VNode {
  return (
    <>
      <p>
        Template <b>{name}</b> <small>{language?.code}</small>
      </p>
      {(components || []).flatMap((component) =>
        (component.parameters || []).map((parameter, index) => (
          <p key={index}>
            <span class="muted">
              {placeOf(component)} {`{{${parameter.parameter_name ?? index + 1}}} =`}
            </span>{' '}
            {parameter.text ?? JSON.stringify(parameter)}
          </p>
        )),
      )}
    </>
  );
}
