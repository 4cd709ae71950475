package main

import (
	"context"
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"github.com/coalesce/coalesce/internal/driver"
	"github.com/coalesce/coalesce/internal/outfile"
)

type compilation struct {
	driver.Options
	output string
	stats  string
}

func compileCommand() *cobra.Command {
	var c compilation
	cmd := &cobra.Command{
		Use:   "coalesce FILE...",
		Short: "Take shader functions out of SSA with the fewest copies, and map them to registers",
		Args:  argCount(1, 1),
		RunE:  func(cmd *cobra.Command, args []string) error { return c.run(cmd.Context(), args) },
	}
	flags := cmd.Flags()
	flags.SortFlags = false
	driver.Choice(flags, &c.Emit, "emit", "what to write", driver.IR, driver.SSA, driver.SPIRV, driver.ARM64, driver.GoAsm, driver.Vec4, driver.HTML)
	flags.StringVarP(&c.output, "output", "o", "", "write to the file or directory `OUT`")
	flags.StringVar(&c.Func, "func", "", "take only the function `NAME`")
	c.BindCoalescing(flags)
	flags.BoolVar(&c.Check, "check", false, "prove the result of every stage right")
	driver.Choice(flags, &c.stats, "stats", "print statistics in place of the code", "", "text", "json")
	return cmd
}

func (c *compilation) run(ctx context.Context, args []string) error {
	in, err := driver.Load(args[0])
	if err != nil {
		return err
	}
	c.NoCode = c.stats != "" && c.output == ""
	out, err := driver.Compile(ctx, in, c.Options)
	if err != nil {
		return err
	}
	if c.output != "" {
		if err := outfile.Write(c.output, out.Code); err != nil {
			return err
		}
	}
	switch {
	case c.stats == "json":
		_, err = os.Stdout.Write(out.Stats.JSON())
	case c.stats == "text":
		_, err = os.Stdout.Write(out.Stats.Text())
	case c.output == "":
		_, err = fmt.Printf("%s", out.Code)
	}
	return err
}
