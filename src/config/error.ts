/** Every missing or wrong setting, so that the operator can mend them in one go. */
export class SettingsError extends Error {
  override readonly name = "SettingsError";
  readonly code = "invalid_settings";

  constructor(readonly problems: string[]) {
    super(["These settings need attention:", ...problems.map((problem) => `  - ${problem}`)].join("\n"));
  }
}
