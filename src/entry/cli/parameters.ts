/** A template's text parameter from `--param [NAME=]VALUE`. A leading `=` lets an unnamed value hold one too. */
export function parameterOf(written: string): { type: 'text'; parameter_name: string | undefined; text: string } {
  const [, name, text = written] = /^([a-z_][a-z\d_]*)?=(.*)$/s.exec(written) ?? [];
  return { type: 'text', parameter_name: name, text };
}
