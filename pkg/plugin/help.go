package plugin

import (
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/analysis/check"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/output/text"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
)

// findingsTopic is the help topic that lists all findings.
const findingsTopic = "findings"

// newHelpCommand returns a replacement for cobra's help command, which also explains findings.
func newHelpCommand(checks *check.Registry) *cobra.Command {
	return &cobra.Command{
		Use:   "help [COMMAND | FINDING-ID | findings]",
		Short: "Explain a command or a finding",
		Long: `Explains a command or a finding. A finding's id is the word in brackets at its
end, such as [throttled].`,
		Example: `  # What does this finding mean, and what can I do about it?
  kubectl cpuwhy help throttled

  # Which findings are there?
  kubectl cpuwhy help findings`,
		RunE: func(cmd *cobra.Command, args []string) error {
			// The root takes any name as an argument, so Find returns the root for a topic that is no command.
			command, _, err := cmd.Root().Find(args)
			if err != nil {
				return err
			}
			if len(args) == 0 || command != cmd.Root() {
				command.InitDefaultHelpFlag()
				return command.Help()
			}
			page, err := topicPage(cmd, checks, args)
			if err != nil {
				return err
			}
			_, err = io.WriteString(cmd.OutOrStdout(), page)
			return err
		},
		ValidArgsFunction: func(cmd *cobra.Command, args []string, word string) ([]string, cobra.ShellCompDirective) {
			var offered []cobra.Completion
			for _, topic := range helpTopics(cmd, checks) {
				if len(args) == 0 && strings.HasPrefix(topic.name, word) {
					offered = append(offered, cobra.CompletionWithDesc(topic.name, topic.brief))
				}
			}
			return offered, cobra.ShellCompDirectiveNoFileComp
		},
	}
}

// helpTopic is a word that the help command accepts, with a few words about it.
type helpTopic struct{ name, brief string }

// helpTopics returns the commands, the list of findings, and each finding.
func helpTopics(help *cobra.Command, checks *check.Registry) (topics []helpTopic) {
	for _, command := range help.Root().Commands() {
		if command.IsAvailableCommand() || command == help {
			topics = append(topics, helpTopic{command.Name(), command.Short})
		}
	}
	topics = append(topics, helpTopic{findingsTopic, "List all findings"})
	for _, id := range slices.Sorted(slices.Values(checks.IDs())) {
		topics = append(topics, helpTopic{id, checks.Named(id).Doc.Brief})
	}
	return topics
}

// topicPage returns the page of a topic that is no command. The error for an unknown topic suggests the nearest one.
func topicPage(help *cobra.Command, checks *check.Registry, args []string) (string, error) {
	// The views print an id in brackets, which may be copied with it.
	typed := strings.Trim(strings.Join(args, " "), "[]")
	if typed == findingsTopic {
		return findingsList(checks), nil
	}
	if c := checks.Named(typed); c != nil {
		return findingPage(c), nil
	}
	var names []string
	for _, topic := range helpTopics(help, checks) {
		names = append(names, topic.name)
	}
	notFound := snapshot.NotFound("help topic", snapshot.Key{Name: typed}, names)
	return "", fmt.Errorf(`%w ("%s %s" lists the findings)`, notFound, help.CommandPath(), findingsTopic)
}

// findingPage returns what a finding means, when it is reported and what to do.
func findingPage(c *check.Check) string {
	paragraphs := []string{helpParagraph(string(c.ID)+": "+c.Doc.Brief, ""), helpParagraph(c.Doc.Meaning, "")}
	for _, section := range c.Doc.Sections() {
		paragraphs = append(paragraphs, section.Title+":\n")
		for _, paragraph := range section.Paragraphs {
			paragraphs = append(paragraphs, helpParagraph(paragraph, "  "))
		}
	}
	return strings.Join(paragraphs, "\n")
}

func helpParagraph(paragraph, indent string) string {
	return indent + strings.Join(text.Wrap(paragraph, text.DefaultWidth-len(indent)), "\n"+indent) + "\n"
}

// findingsList returns the id of each finding with a few words, grouped by family.
func findingsList(checks *check.Registry) string {
	idWidth := 0
	for _, id := range checks.IDs() {
		idWidth = max(idWidth, len(id))
	}
	var list strings.Builder
	for _, family := range checks.Documented() {
		list.WriteString(family.Title + ":\n")
		for _, c := range family.Checks {
			fmt.Fprintf(&list, "  %-*s  %s\n", idWidth, c.ID, c.Doc.Brief)
		}
		list.WriteString("\n")
	}
	list.WriteString("\"kubectl cpuwhy help FINDING-ID\" explains one of them.\n")
	return list.String()
}
