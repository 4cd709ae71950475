package snapshot

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/pflag"
	"golang.org/x/tools/txtar"

	"github.com/coalesce/coalesce/internal/app/driver"
)

func (r *recording) readOptions() error {
	flags := pflag.NewFlagSet("options", pflag.ContinueOnError)
	flags.SetOutput(io.Discard)
	r.flags.BindCoalescing(flags)
	r.flags.BindStages(flags)
	r.flags.BindSpec(flags)
	if r.index(optionsSection) < 0 {
		defaults := fmt.Appendf(nil, "--scope %s --names %s --effort %s\n", r.flags.Scope, r.flags.Names, r.flags.Effort)
		r.Files = slices.Insert(r.Files, 0, txtar.File{Name: optionsSection, Data: defaults})
	}
	if r.Flags != "" {
		*r.section(optionsSection) = []byte(strings.Join(strings.Fields(r.Flags), " ") + "\n")
	}
	if err := flags.Parse(strings.Fields(string(*r.section(optionsSection)))); err != nil {
		return fmt.Errorf("in the options: %w", err)
	}
	if flags.NArg() > 0 {
		return fmt.Errorf("in the options: %q is not a flag", flags.Arg(0))
	}
	r.flags.Check = true
	return nil
}

// readInput copies the module or the file into the input section, if there is one. All but
// the SPIR-V that is written is made from that text, so that it has the names that stand there.
func (r *recording) readInput(ctx context.Context) error {
	if err := r.findFile(); err != nil {
		return err
	}
	name := inputSection
	switch {
	case r.module != nil:
		if err := r.module.Verify(); err != nil {
			return err
		}
		*r.section(inputSection) = r.names.rename(inputSection, r.module.Text())
	case r.file != "":
		text, binary, err := driver.Source{Path: r.file, Spec: r.flags.Spec}.LoadAsText(ctx, nil)
		if err != nil {
			return err
		}
		r.binary = binary
		*r.section(inputSection) = r.names.rename(inputSection, plainLines(text))
		name = filepath.Base(r.file)
	case r.index(inputSection) < 0:
		return errors.New("there is no section -- input --, and no file of the same name to take it from")
	}
	if len(r.flags.Spec) > 0 && r.binary == nil {
		return errors.New("in the options: --spec needs a SPIR-V file beside the snapshot as its input")
	}
	text := *r.section(inputSection)
	r.names.learn(text)
	input, err := driver.Decode(name, text)
	if err == nil && len(input.Bodies()) == 0 && input.Machine == nil {
		return errors.New("the input has no function with a body, so there is nothing to test")
	}
	r.input = input
	return err
}

// findFile fails if the file that the snapshot was made from is gone: its copy would pass for ever.
func (r *recording) findFile() error {
	for _, ext := range driver.Extensions() {
		path := strings.TrimSuffix(r.path, extension) + ext
		switch _, missing := os.Lstat(path); {
		case missing != nil:
		case r.module != nil:
			return fmt.Errorf("both %s and the module that was passed could be the input; rename the file", path)
		case r.file != "":
			return fmt.Errorf("both %s and %s could be the input; rename one", r.file, path)
		default:
			r.file = path
		}
	}
	if r.file == "" && r.index(fileSection) >= 0 {
		return fmt.Errorf("its input %s is gone; build that again, or delete the snapshot, or delete the section -- file -- to go on with the copy",
			driver.Printable(strings.TrimSpace(string(*r.section(fileSection)))))
	}
	return nil
}
