import type { VNode } from 'preact';
import type { TemplateView } from '../../../features/provider/schemas.js';
import type { Resource } from '../../data/resource.js';
import { Input, Select } from '../../ui/form.js';
import { Notice } from '../../ui/states.js';
import { counted, inWords } from '../../words/format.js';
import { binder } from '../form.js';
import { type Definition, isFillable } from './parameters.js';
import type { Editor, Plan } from './plan.js';

type Templates = Resource<{ data: TemplateView[] }>;

const isUsable = (template: TemplateView): boolean => template.status === 'APPROVED' && isFillable(template);
const titleOf = ({ name, language }: Pick<Definition, 'name' | 'language'>): string => `${name} (${language})`;

/** A token may be allowed to send templates and not to list them. */
const isUnlisted = ({ data, error }: Templates): boolean => (data ? data.data.length === 0 : error !== undefined);

/** The chosen template: from the number's list or, where there is none, as it was typed. */
export function definitionOf(plan: Plan, templates: Templates): Definition | undefined {
  const { template: name, language, header, wording } = plan;
  if (!isUnlisted(templates)) return templates.data?.data.find((each) => titleOf(each) === titleOf({ name, language }));
  const components = [...(header ? [{ type: 'header', format: header }] : []), { type: 'body', text: wording }];
  return { name: name.trim(), language: language.trim(), components };
}

export function TemplateFields({ templates, ...editor }: Editor & { templates: Templates }): VNode {
  if (isUnlisted(templates)) return <TypedTemplate {...editor} templates={templates} />;
  const { plan, change } = editor;
  const listed = templates.data?.data ?? [];
  const usable = new Map(listed.filter(isUsable).map((each) => [titleOf(each), each]));
  const chosen = usable.get(titleOf({ name: plan.template, language: plan.language }));
  const hidden = listed.length - usable.size;
  const facts = [
    chosen?.category && inWords(chosen.category.toLowerCase()),
    chosen?.quality && `Quality: ${chosen.quality.toLowerCase()}`,
    !chosen &&
      hidden > 0 &&
      `Not listed: ${counted(hidden, 'template')} without approval, or with a part such as a carousel`,
  ];
  function choose(title: string): void {
    const { name = '', language = '' } = usable.get(title) ?? {};
    // Another language of the same template has the same parameters.
    change({ template: name, language, ...(name !== plan.template && { values: {} }) });
  }
  return (
    <Select
      label="Template"
      required
      blank={templates.data ? 'Choose a template' : 'Loading…'}
      hint={facts.filter(Boolean).join(' · ') || undefined}
      options={[...usable.keys()].sort()}
      value={chosen ? titleOf(chosen) : ''}
      onValue={choose}
    />
  );
}

function TypedTemplate({ plan, change, templates }: Editor & { templates: Templates }): VNode {
  const bind = binder<'template' | 'language' | 'header' | 'wording'>(plan, change);
  const again = (
    <button type="button" onClick={templates.reload}>
      Look again
    </button>
  );
  return (
    <>
      <Notice tone="warn" title={`fairlane has no list of templates for ${plan.from}.`} action={again}>
        If you have an approved one, copy it from WhatsApp Manager.
      </Notice>
      <div class="fields">
        <Input label="Template name" required placeholder="spring_sale" {...bind('template')} />
        <Input label="Language" required placeholder="en_GB" {...bind('language')} />
        <Select
          label="Header"
          blank="None, or fixed text"
          options={['image', 'video', 'document']}
          nameOf={inWords}
          {...bind('header')}
        />
      </div>
      <Input label="Body" required placeholder="Hello {{1}}, the sale is on." {...bind('wording')} />
    </>
  );
}
