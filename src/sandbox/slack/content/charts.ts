import { z } from "zod";

const label = z.string().min(1).max(20);
const caption = z.string().min(1).max(50);
const point = z.strictObject({ label, value: z.number() });

const differ = (names: string[]): boolean => new Set(names).size === names.length;

const pie = z.strictObject({
  type: z.literal("pie"),
  segments: z
    .array(point.extend({ value: z.number().positive() }))
    .min(1)
    .max(12),
});

const plot = z
  .strictObject({
    type: z.enum(["bar", "line", "area"]),
    series: z
      .array(z.strictObject({ name: label, data: z.array(point).min(1).max(20) }))
      .min(1)
      .max(12),
    axis_config: z.strictObject({
      categories: z.array(label).refine(differ, "categories must differ"),
      x_label: caption.optional(),
      y_label: caption.optional(),
    }),
  })
  .refine(({ series }) => differ(series.map(({ name }) => name)), "the names of series must differ")
  .refine(
    ({ series, axis_config: { categories } }) =>
      series.every(
        ({ data }) =>
          data.length === categories.length &&
          categories.every((category) => data.some((each) => each.label === category)),
      ),
    "a series must have exactly one point for each category",
  );

export const chartBlock = z.strictObject({
  type: z.literal("data_visualization"),
  block_id: z.string().min(1).max(255).optional(),
  title: caption,
  chart: z.discriminatedUnion("type", [pie, plot]),
});

/** The title, then a line for the pie or for each series. */
export function readChart({ title, chart }: z.infer<typeof chartBlock>): string[] {
  const list = (points: z.infer<typeof point>[]): string =>
    points.map((each) => `${each.label} ${each.value}`).join(", ");
  if (chart.type === "pie") return [title, list(chart.segments)];
  return [title, ...chart.series.map(({ name, data }) => `${name}: ${list(data)}`)];
}
