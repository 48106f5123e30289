import type { VNode } from 'preact';
import { inWords } from '../words/format.js';

interface Content {
  type?: string;
  text?: { body?: string };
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

/** A text as it reads, and a template by its parameters: only the provider has its wording. Other kinds are JSON. */
export function ContentSample({ content, caption }: { content: unknown; caption?: string }): VNode {
  const { type, text, template } = content as Content;
  return (
    <div class="sample">
      {caption && <small>{caption}</small>}
      {type === 'text' && <p class="verbatim">{text?.body}</p>}
      {type === 'template' && <Template {...template} />}
      {type !== 'text' && type !== 'template' && <pre>{JSON.stringify(content, null, 2)}</pre>}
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
