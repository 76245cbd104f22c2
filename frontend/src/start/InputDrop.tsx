import { useService } from "../api/queries";
import { FileDrop } from "../ui/FileDrop";
import { type Input, inputSuffixes, sortInputs } from "./inputs";

const MOST_FILES = 200;

interface Props {
  label: string;
  hint: string;
  input: Input;
  /** It gets two when a source and a target were chosen together. */
  onInputs: (inputs: Input[]) => void;
  large?: boolean;
}

export function InputDrop({ input, onInputs, ...drop }: Props) {
  const { suffixes } = useService().limits;

  function take(files: File[]) {
    const inputs = sortInputs(files, input, suffixes);
    return typeof inputs === "string" ? inputs : onInputs(inputs);
  }
  return (
    <FileDrop {...drop} isOneInput most={MOST_FILES} suffixes={inputSuffixes(suffixes)} files={input} onFiles={take} />
  );
}
