package cli

import (
	"errors"
	"fmt"
	"net/url"
	"os"
	"strings"

	"github.com/spf13/cobra"
)

// readSecretFile does not quote the path in its error, in case the secret was given in its place.
func readSecretFile(flag, path string) (string, error) {
	text, err := os.ReadFile(path)
	if failure, ok := errors.AsType[*os.PathError](err); ok {
		err = fmt.Errorf("--%s: the file cannot be read: %w", flag, failure.Err)
	}
	return string(text), err
}

// readSecret returns a file's one line, with any spaces that it has.
func readSecret(flag, path string) (string, error) {
	text, err := readSecretFile(flag, path)
	secret := strings.TrimRight(text, "\r\n")
	if err == nil && (secret == "" || strings.ContainsAny(secret, "\r\n\x00")) {
		return "", fmt.Errorf("--%s: %s must hold one line of text", flag, path)
	}
	return secret, err
}

func secretFrom(flag, path, variable string) (string, error) {
	if path != "" {
		return readSecret(flag, path)
	}
	if secret := os.Getenv(variable); secret != "" {
		return secret, nil
	}
	return "", usagef("--%s or %s is required", flag, variable)
}

// withPostgresFiles lets a command that has --postgres take the URL or its password from a file,
// where the machine's other users cannot see it as they can a command line.
func withPostgresFiles(cmd *cobra.Command) *cobra.Command {
	flags, run := cmd.Flags(), cmd.RunE
	urlFile := flags.String("postgres-file", "", "a `FILE` with the PostgreSQL URL, in place of --postgres")
	passwordFile := flags.String("postgres-password-file", "", "a `FILE` with the PostgreSQL password")
	bindEnvironment(flags, "postgres-file", "postgres-password-file")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if err := refuseEmpty(cmd, "postgres-file", "postgres-password-file"); err != nil {
			return err
		}
		address, err := postgresAddress(cmd.Flag("postgres").Value.String(), *urlFile, *passwordFile)
		if err == nil && address != "" {
			err = flags.Set("postgres", address)
		}
		if err != nil {
			return err
		}
		return run(cmd, args)
	}
	return cmd
}

func postgresAddress(address, urlFile, passwordFile string) (_ string, err error) {
	if urlFile != "" {
		if address != "" {
			return "", usagef("give --postgres or --postgres-file, not both")
		}
		if address, err = readSecret("postgres-file", urlFile); err != nil {
			return "", err
		}
	}
	isURL := strings.HasPrefix(address, "postgres://") || strings.HasPrefix(address, "postgresql://")
	switch {
	case isURL && hasStrayAt(address):
		// A part of the password would be taken for the host or the database, which errors name.
		return "", usagef("the Postgres URL has an @ out of place; write @ as %%40, / as %%2F, ? as %%3F and # as %%23 in its parts, " +
			"or use --postgres-password-file")
	case passwordFile == "":
		return address, nil
	case address == "":
		return "", usagef("--postgres-password-file needs --postgres")
	}
	password, err := readSecret("postgres-password-file", passwordFile)
	switch {
	case err != nil:
		return "", err
	case !isURL:
		return address + " password='" + strings.NewReplacer(`\`, `\\`, `'`, `\'`).Replace(password) + "'", nil
	case strings.Contains(address, "?"):
		address = strings.TrimRight(address, "&") + "&"
	default:
		address += "?"
	}
	return address + "password=" + strings.ReplaceAll(url.QueryEscape(password), "+", "%20"), nil
}

// hasStrayAt reports whether a URL has an @ that neither ends its login nor is in a parameter's value.
func hasStrayAt(address string) bool {
	_, rest, _ := strings.Cut(address, "://")
	rest, parameters, _ := strings.Cut(rest, "?")
	for parameter := range strings.SplitSeq(parameters, "&") {
		if name, _, _ := strings.Cut(parameter, "="); strings.Contains(name, "@") {
			return true
		}
	}
	at := strings.LastIndexByte(rest, '@')
	return at >= 0 && strings.ContainsAny(rest[:at], "@/#")
}
