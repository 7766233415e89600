package demo

var (
	adjectives = []string{"Amber", "Drowsy", "Eighth", "Humble", "Jade", "Lucky", "Midnight", "Paper", "Quiet", "Rainy", "Silver", "Tipsy"}
	nouns      = []string{"Abacus", "Bicycle", "Carp", "Crane", "Ferry", "Ginkgo", "Kettle", "Kite", "Lantern", "Magpie", "Otter", "Teapot"}
	amenities  = []string{"delivery", "takeaway", "vegetarian", "terrace", "late-night", "family"}
	virtues    = []string{"安", "康", "美", "悦", "宁", "和", "清", "朗", "惠", "嘉", "澄", "颐"}
)

type cuisine struct {
	name  string
	price float64 // of a usual meal
	signs []string
}

var cuisines = []cuisine{
	{"noodles", 30, []string{"Noodles", "Noodle Bar"}},
	{"dumplings", 35, []string{"Dumplings", "Dumpling House"}},
	{"hotpot", 120, []string{"Hotpot"}},
	{"sushi", 150, []string{"Sushi"}},
	{"pizza", 80, []string{"Pizza", "Pizzeria"}},
	{"cafe", 40, []string{"Café", "Tea Room"}},
	{"bar", 110, []string{"Bar", "Taproom"}},
}

type specialty struct {
	name       string
	sign       string
	treatments []string // every clinic offers the first
}

var specialties = []specialty{
	{"skin", "皮肤诊所", []string{"acne", "laser", "botox", "peel", "mole-removal"}},
	{"dental", "口腔诊所", []string{"cleaning", "implant", "braces", "whitening", "root-canal"}},
	{"eye", "眼科医院", []string{"eye-test", "lasik", "cataract", "dry-eye"}},
	{"general", "门诊部", []string{"check-up", "vaccination", "blood-test", "physiotherapy"}},
}
