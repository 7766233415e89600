package demo

var (
	adjectives = []string{"Amber", "Drowsy", "Eighth", "Humble", "Jade", "Lucky", "Midnight", "Paper", "Quiet", "Rainy", "Silver", "Tipsy"}
	nouns      = []string{"Abacus", "Bicycle", "Carp", "Crane", "Ferry", "Ginkgo", "Kettle", "Kite", "Lantern", "Magpie", "Otter", "Teapot"}
	amenities  = []string{"delivery", "takeaway", "vegetarian", "terrace", "late-night", "family"}
	virtues    = []string{"安", "康", "美", "悦", "宁", "和", "清", "朗", "惠", "嘉", "澄", "颐"}
	surnames   = []string{"王", "李", "张", "刘", "陈", "杨", "黄", "赵", "周", "吴", "徐", "孙", "曾", "单", "吕", "欧阳"}
	streets    = []string{"柳岸", "桂园", "长桥", "东湖", "石坊", "云港", "青竹", "南塘", "银杏", "重光"}
	verdicts   = []string{"I would not go back.", "A long wait, and little advice.", "It did the job.", "Careful, and on time.", "Kind, clear and painless."}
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

// specialty has 50 treatments: ten general ones, and four variants of each.
type specialty struct {
	name, sign, brand string
	treatments        []string // every doctor offers the first
	variants          []string
}

var specialties = []specialty{
	{
		"skin", "皮肤诊所", "美肤医院",
		[]string{"acne", "laser", "botox", "peel", "mole-removal", "eczema", "filler", "scar-care", "psoriasis", "light-therapy"},
		[]string{"face", "neck", "hands", "back"},
	}, {
		"dental", "口腔诊所", "牙医诊所",
		[]string{"cleaning", "implant", "braces", "whitening", "root-canal", "filling", "crown", "extraction", "veneer", "gum-care"},
		[]string{"children", "seniors", "sedated", "same-day"},
	}, {
		"eye", "眼科医院", "眼科中心",
		[]string{"eye-test", "lasik", "cataract", "dry-eye", "glaucoma", "squint", "retina", "contact-lenses", "myopia", "eyelid"},
		[]string{"children", "seniors", "follow-up", "second-opinion"},
	}, {
		"general", "门诊部", "健康门诊",
		[]string{"check-up", "vaccination", "blood-test", "physiotherapy", "allergy", "nutrition", "ultrasound", "sleep", "wound-care", "acupuncture"},
		[]string{"children", "seniors", "at-home", "evening"},
	},
}
