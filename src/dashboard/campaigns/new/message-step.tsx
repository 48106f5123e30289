import type { VNode } from 'preact';
import { useState } from 'preact/hooks';
import { columnsOf, compileContent } from '../../../core/fill.js';
import type { CampaignFile, CampaignView } from '../../../features/campaigns/schemas.js';
import type { TemplateView } from '../../../features/provider/schemas.js';
import { previewOf } from '../../../whatsapp/preview.js';
import { useAction } from '../../data/action.js';
import { goTo } from '../../data/address.js';
import { withQuery } from '../../data/api.js';
import { useResource } from '../../data/resource.js';
import { ActionButton, Form, Input } from '../../ui/form.js';
import { Card } from '../../ui/layout.js';
import { Bubble } from '../bubble.js';
import { FormFailure } from '../form.js';
import { fillDraft } from './draft.js';
import { ParameterFields } from './parameter-fields.js';
import { contentOf, type Definition, parametersOf, suggestedColumn, type Values } from './parameters.js';
import type { Editor } from './plan.js';
import { definitionOf, TemplateFields } from './template-fields.js';

export function MessageStep({ file, ...editor }: Editor & { file: CampaignFile }): VNode {
  const { plan, change, draftId } = editor;
  const action = useAction();
  const templates = useResource<{ data: TemplateView[] }>(withQuery('v1/templates', { from: plan.from }));
  const template = definitionOf(plan, templates);
  const parameters = template ? parametersOf(template) : [];
  const values: Values = {};
  for (const parameter of parameters) {
    const column = suggestedColumn(parameter, file);
    values[parameter.key] = plan.values[parameter.key] ?? (column ? `{{${column}}}` : '');
  }

  async function review(): Promise<void> {
    if (!template) throw new Error('Choose a template.');
    const id = await draftId();
    const address = location.hash;
    const { notes } = await fillDraft(id, plan, contentOf(template, values));
    change({ notes: plan.followUp ? [] : notes });
    if (location.hash === address) goTo(`#/campaigns/${id}`);
  }

  return (
    <Card title="2. Message">
      <div class="with-preview">
        <Form class="stack" onSubmit={() => action.run(review)}>
          <fieldset class="plain stack" disabled={action.busy}>
            <Input
              label="Campaign name"
              hint="Recipients do not see it"
              required
              maxLength={200}
              value={plan.name}
              onValue={(name) => change({ name })}
            />
            <TemplateFields {...editor} templates={templates} />
            {parameters.map((parameter) => (
              <ParameterFields
                key={parameter.key}
                {...editor}
                parameter={parameter}
                value={values[parameter.key] ?? ''}
                columns={file.columns}
              />
            ))}
          </fieldset>
          <FormFailure error={action.error} />
          {/* While the list loads, a press would only be told to choose a template, though one is chosen. */}
          {(templates.data || templates.error) && (
            <div class="row">
              <ActionButton action={action} look="primary">
                {action.busy ? 'Checking every row…' : 'Continue to the review'}
              </ActionButton>
              <small>There you can send a test, and set the time.</small>
            </div>
          )}
        </Form>
        {template && <LivePreview template={template} values={values} defaults={plan.defaults} file={file} />}
      </div>
    </Card>
  );
}

interface LivePreviewProps {
  template: Definition;
  values: Values;
  defaults: CampaignView['defaults'];
  file: CampaignFile;
}

/** Fills the message from the file's first rows as the form is typed in. A gap is shown in brackets. */
function LivePreview({ template, values, defaults, file: { columns, rows } }: LivePreviewProps): VNode {
  const [turn, setTurn] = useState(0);
  const place = turn % Math.max(1, rows.length);
  const content = contentOf(
    template,
    Object.fromEntries(Object.entries(values).map(([key, value]) => [key, value || '[…]'])),
  );
  const cells = columnsOf(content).map(
    (column) => rows[place]?.[columns.indexOf(column)] || (rows.length > 0 && defaults[column]) || `[${column}]`,
  );
  const preview = previewOf(JSON.parse(compileContent(content)(cells)), template.components);
  return (
    <div class="stack tight in-sight">
      {preview && <Bubble preview={preview} />}
      {rows.length > 1 && (
        <div class="heading">
          <small>
            Example {place + 1} of {rows.length} from the file
          </small>
          <button type="button" onClick={() => setTurn(turn + 1)}>
            Next example
          </button>
        </div>
      )}
    </div>
  );
}
