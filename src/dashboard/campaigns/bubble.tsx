import type { ComponentChildren, VNode } from 'preact';
import type { Preview } from '../../whatsapp/preview.js';
import { inWords } from '../words/format.js';

/** A mark counts only at the edge of a word, so `spring_sale_2` stays as it is. */
const MARKED = /```([\s\S]+?)```|(?<![\p{L}\p{N}])([*_~`])(?!\s)(.+?)(?<!\s)\2(?![\p{L}\p{N}])/u;
const TAGS = { '*': 'b', _: 'i', '~': 's', '`': 'code' } as const;

function formatted(text: string): ComponentChildren {
  const match = MARKED.exec(text);
  if (!match) return text;
  const [whole, block, mark = '`', inner = ''] = match;
  const Tag = TAGS[mark as keyof typeof TAGS];
  return (
    <>
      {text.slice(0, match.index)}
      <Tag>{block ?? (Tag === 'code' ? inner : formatted(inner))}</Tag>
      {formatted(text.slice(match.index + whole.length))}
    </>
  );
}

/** A message as WhatsApp draws it. An attachment is only named, since the page loads nothing from elsewhere. */
export function Bubble({ preview: { header, body, footer, buttons } }: { preview: Preview }): VNode {
  return (
    <figure class="chat" aria-label="Preview">
      <div class="bubble" dir="auto">
        {header?.format === 'text' && <b class="verbatim">{header.text}</b>}
        {header && header.format !== 'text' && (
          <div class="attachment">
            <b>{inWords(header.format)}</b>
            <small>{header.text ?? header.link}</small>
          </div>
        )}
        <p class="verbatim">{formatted(body)}</p>
        {footer && <small>{footer}</small>}
        {buttons.map(({ text, detail }, index) => (
          <div key={index} class="tap">
            {text}
            {detail && <small>{detail}</small>}
          </div>
        ))}
      </div>
    </figure>
  );
}
