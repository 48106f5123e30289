import type { TemplateView } from '../../../features/provider/schemas.js';
import { Client } from '../client.js';
import type { DaemonOptions } from '../options.js';
import { show } from '../output/print.js';
import { pageLines } from '../output/table.js';
import { styled } from '../output/text.js';

export async function templates(options: DaemonOptions & { from: string }): Promise<void> {
  const found = await new Client(options).get<{ data: TemplateView[] }>('/v1/templates', { from: options.from });
  show(options, found, (page) =>
    pageLines(page, 'templates', ['name', 'language', 'category', 'status', 'quality'], (template) => [
      template.name,
      template.language,
      template.category ?? '',
      styled(template.status === 'APPROVED' ? undefined : 'yellow', template.status),
      styled(template.quality === 'RED' ? 'red' : undefined, template.quality ?? ''),
    ]),
  );
}
