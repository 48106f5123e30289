import { rounded } from '../harness/figures.js';

export interface Panel {
  title: string;
  bars: { label: string; value: number; isOurs: boolean }[];
}

const [WIDTH, MARGIN, BAR_LEFT, LONGEST_BAR, ROW] = [760, 24, 260, 410, 30];

/** Bars from zero, on a ground of their own so that they read on a dark page too. */
export function chartOf(panels: Panel[], caption: string): string {
  const parts: string[] = [];
  let y = 10;
  for (const { title, bars } of panels) {
    y += ROW;
    parts.push(`<text x="${MARGIN}" y="${y}" font-size="16" font-weight="600">${title}</text>`);
    const largest = Math.max(...bars.map(({ value }) => value));
    for (const { label, value, isOurs } of bars) {
      y += ROW;
      const width = Math.max(1, Math.round((LONGEST_BAR * value) / largest));
      parts.push(
        `<text x="${BAR_LEFT - 10}" y="${y}" text-anchor="end">${label}</text>`,
        `<rect x="${BAR_LEFT}" y="${y - 15}" width="${width}" height="20" fill="${isOurs ? '#0b7a5b' : '#a4adb8'}"/>`,
        `<text x="${BAR_LEFT + width + 8}" y="${y}">${rounded(value)}</text>`,
      );
    }
    y += 16;
  }
  return `<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 ${WIDTH} ${y + 40}" font-family="system-ui, sans-serif" font-size="14" fill="#1c2530">
<title>fairlane beside other Node queues</title>
<rect width="100%" height="100%" rx="8" fill="#fff"/>
${parts.join('\n')}
<text x="${MARGIN}" y="${y + 20}" font-size="12" fill="#5b6673">${caption}</text>
</svg>
`;
}
