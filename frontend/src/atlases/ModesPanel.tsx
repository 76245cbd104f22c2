import { Button } from "../ui/buttons";
import { Slider, Toggle } from "../ui/fields";
import { Section } from "../ui/Section";
import { formatSmallShare } from "../ui/text";
import type { Statistics } from "./useStatistics";

export const MOST_DEVIATIONS = 3;

export function modeName({ shares }: Statistics, mode: number): string {
  return `PC ${mode + 1} (${formatSmallShare(shares[mode])})`;
}

interface Props {
  statistics: Statistics;
  /** Standard deviations along each mode. */
  amounts: number[];
  onAmounts: (amounts: number[]) => void;
  keepsSize: boolean;
  onKeepsSize: (keepsSize: boolean) => void;
}

export function ModesPanel({ statistics, amounts, onAmounts, keepsSize, onKeepsSize }: Props) {
  const all = statistics.shares.map((_, mode) => amounts[mode] ?? 0);
  return (
    <Section title="Modes of variation">
      <small>Principal components with their share of the variance. The sliders count standard deviations.</small>
      <div class="row spread">
        <Toggle label="Keep size" value={keepsSize} onChange={onKeepsSize} />
        <Button disabled={!all.some(Boolean)} onClick={() => onAmounts([])}>
          Back to the mean
        </Button>
      </div>
      <div class="sliders">
        {all.map((amount, mode) => (
          <Slider
            key={mode}
            label={modeName(statistics, mode)}
            range={[-MOST_DEVIATIONS, MOST_DEVIATIONS]}
            value={amount}
            onChange={(value) => onAmounts(all.with(mode, value))}
          />
        ))}
      </div>
    </Section>
  );
}
