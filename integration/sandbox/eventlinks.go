package sandbox

type link struct {
	ID      string         `json:"id"`
	Type    string         `json:"linkType"`
	Label   *string        `json:"label"`
	URL     *string        `json:"url"`
	File    *linkedFile    `json:"file"`
	Channel *linkedChannel `json:"channel"`
}

type linkedFile struct {
	filePlace
	Name string `json:"name"`
	Type string `json:"fileType"`
}

type linkedChannel struct {
	ID   string `json:"id"`
	Name string `json:"name"`
	Slug string `json:"slug"`
}

type linkInput struct {
	Type      string `json:"linkType"`
	FileID    string `json:"fileId"`
	ChannelID string `json:"channelId"`
	URL       string `json:"url"`
	Label     string `json:"label"`
}

func (c *call) setLinks(e *event, inputs optional[[]linkInput]) error {
	if !inputs.given {
		return nil
	}
	e.Links = nil
	for _, in := range inputs.value {
		l := link{ID: c.server.newID("lnk"), Type: in.Type, Label: orNull(in.Label)}
		f, channel := c.fileByID(in.FileID), c.conversationByID(channelKind, in.ChannelID)
		switch {
		case in.Type == "url" && in.URL != "":
			l.URL = &in.URL
		case in.Type == "file" && f != nil:
			l.File = &linkedFile{f.place(), f.name, f.fileType}
		case in.Type == "channel" && channel != nil && channel.listedFor(c.person):
			l.Channel = &linkedChannel{channel.id, channel.name, channel.name}
		default:
			return invalid("linkInputs", "each needs a linkType of file, channel or url, and a target that exists")
		}
		e.Links = append(e.Links, l)
	}
	return nil
}
